import * as v from "valibot";
import { isCardNumber, isCity, isDay, isMoment, isPrice, isRecord } from "./checks";

const whole = (least: number, most: number) => v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const asDate = (isValid: (text: string) => boolean) =>
  v.pipe(
    v.string(),
    v.check(isValid),
    v.transform((text) => new Date(text)),
  );

const Address = v.strictObject({
  city: v.pipe(v.string(), v.check(isCity)),
  zipCode: v.pipe(v.string(), v.regex(/^[0-9]{5}$/)),
});

const Card = v.object({
  kind: v.literal("card"),
  number: v.pipe(v.string(), v.check(isCardNumber)),
});

const Invoice = v.object({
  kind: v.literal("invoice"),
  days: v.optional(whole(1, 90), 30),
});

const Line = v.object({
  price: v.pipe(v.union([v.string(), v.number()]), v.check(isPrice)),
  count: whole(1, 10),
});

export const Order = v.pipe(
  v.object({
    id: v.optional(v.pipe(v.string(), v.uuid())),
    address: Address,
    payment: v.union([Card, Invoice]),
    lines: v.pipe(v.array(Line), v.minLength(1), v.maxLength(3)),
    speed: v.optional(v.picklist(["slow", "fast"]), "slow"),
    coupon: v.nullish(v.string()),
    start: asDate(isDay),
    end: asDate(isDay),
    placed: asDate(isMoment),
    guests: whole(-Infinity, 120),
    tags: v.pipe(
      v.optional(v.array(v.picklist(["gift", "bulk"])), []),
      v.transform((tags) => [...new Set(tags)]),
    ),
    weights: v.optional(v.pipe(v.custom(isRecord), v.record(v.string(), v.pipe(v.number(), v.gtValue(0)))), {}),
  }),
  v.check((order) => order.end > order.start, "it must end after it starts"),
);
