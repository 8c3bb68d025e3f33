export class Ticket {
  id = crypto.randomUUID();
  #until = Date.now() + 60_000;

  constructor(private notify: (luck: number) => void) {}

  use() {
    if (Date.now() >= this.#until) throw Object.assign(new Error(), { code: "expired" });
    this.notify(Math.random());
  }
}
