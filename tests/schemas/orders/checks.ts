// What the three ports share.

export const isCity = (text: string) => [...text].length >= 2 && [...text].length <= 8;

export const isCardNumber = (text: string) =>
  /^[0-9]{6}$/.test(text) && [...text].reduce((sum, digit) => sum + Number(digit), 0) % 10 === 0;

export const isPrice = (price: string | number) => /^\d+(\.\d{1,2})?$/.test(String(price)) && Number(price) < 1000;

export const isDay = (text: string) => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

export const isMoment = (text: string) =>
  isDay(text.slice(0, 10)) && /^.{10}T([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(text);

export const isRecord = (value: unknown) => !Array.isArray(value);
