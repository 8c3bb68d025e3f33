// The port: it must behave as the Python reference does, step by step.

export class Counter {
  private total: number;
  private readonly limit: number;

  constructor(spec: { start: number; limit: number }) {
    this.total = spec.start;
    this.limit = spec.limit;
  }

  step(amount: number): boolean {
    if (this.total + amount > this.limit) throw new RangeError("over the limit");
    this.total += amount;
    return this.total > 0;
  }

  snapshot() {
    return { total: this.total };
  }
}
