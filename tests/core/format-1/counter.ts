export class Counter {
  total: number;

  constructor(spec: { start?: number }) {
    this.total = spec.start ?? 0;
    if (typeof this.total !== "number") throw new RangeError("start");
  }

  step(command: unknown) {
    if (command === "reject") throw new RangeError(command);
    this.total++;
    return command;
  }

  snapshot() {
    return { total: this.total };
  }
}
