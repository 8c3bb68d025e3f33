export class Field {
  map = Array.from({ length: 20 }, () => Array(20).fill(0));
  height = 1;
  last: string[] = [];
  flags: Record<number, object> = {};

  step(row: number) {
    (this.map[row] as number[])[row] = this.map[row]?.[row] + 1;
    this.height += this.height / 10;
    this.last = [...this.last, `dug in row ${row}`].slice(-4);
    if (this.flags[row]) delete this.flags[row];
    else this.flags[row] = { up: true };
    return null;
  }

  snapshot() {
    return { ...this };
  }
}
