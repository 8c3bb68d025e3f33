import { z } from "zod";
import { isCardNumber, isCity, isPrice } from "./checks";

const Address = z.strictObject({
  city: z.string().refine(isCity),
  zipCode: z.string().regex(/^[0-9]{5}$/),
});

const Card = z.object({
  kind: z.literal("card"),
  number: z.string().refine(isCardNumber),
});

const Invoice = z.object({
  kind: z.literal("invoice"),
  days: z.int().positive().max(90).default(30),
});

const Line = z.object({
  price: z.union([z.string(), z.number()]).refine(isPrice),
  count: z.int().min(1).max(10),
});

export const Order = z
  .object({
    id: z.uuid().default(() => crypto.randomUUID()),
    address: Address,
    payment: z.union([Card, Invoice]),
    lines: z.array(Line).min(1).max(3),
    speed: z.enum(["slow", "fast"]).default("slow"),
    coupon: z.string().nullish(),
    start: z.iso.date(),
    end: z.iso.date(),
    placed: z.iso.datetime({ offset: true }),
    guests: z.int().max(120),
    tags: z
      .array(z.enum(["gift", "bulk"]))
      .default([])
      .transform((tags) => new Set(tags)),
    weights: z.record(z.string(), z.number().positive()).default({}),
  })
  .refine(async (order) => order.end > order.start, "it must end after it starts");
