import { type } from "arktype";
import { isCardNumber, isCity, isDay, isMoment, isPrice, isRecord } from "./checks";

const Address = type({
  "+": "reject",
  city: type.string.narrow(isCity),
  zipCode: /^[0-9]{5}$/,
});

const Card = type({
  "+": "delete",
  kind: "'card'",
  number: type.string.narrow(isCardNumber),
});

const Invoice = type({
  "+": "delete",
  kind: "'invoice'",
  days: "0 < number.integer <= 90 = 30",
});

const Line = type({
  "+": "delete",
  price: type("string | number").narrow(isPrice),
  count: "1 <= number.integer <= 10",
});

export const Order = type({
  "+": "delete",
  "id?": "string.uuid",
  address: Address,
  payment: Card.or(Invoice),
  lines: Line.array().atLeastLength(1).atMostLength(3),
  speed: "'slow' | 'fast' = 'slow'",
  "coupon?": "string | null",
  start: type.string.narrow(isDay),
  end: type.string.narrow(isDay),
  placed: type.string.narrow(isMoment),
  guests: "number.integer <= 120",
  tags: type("('gift' | 'bulk')[]")
    .pipe((tags) => new Set(tags))
    .default(() => []),
  weights: type({ "[string]": "number > 0" })
    .narrow(isRecord)
    .default(() => ({})),
}).narrow((order) => order.end > order.start);
