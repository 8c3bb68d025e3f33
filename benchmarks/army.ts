const UNITS = 36;

export class Army {
  units = Array.from({ length: UNITS }, (_, n) => ({ id: n, name: `unit ${n}`, hp: 100, at: [n, -n], ready: true }));

  step(command: number): number {
    const unit = this.units[command];
    if (!unit) throw new RangeError(`no unit ${command}`);
    unit.hp -= 7;
    unit.ready = !unit.ready;
    return unit.hp;
  }

  snapshot() {
    return { units: this.units };
  }
}
