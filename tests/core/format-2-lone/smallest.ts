export function smallest(values: number[]): number[] {
  return values.sort((a, b) => a - b).slice(0, 1);
}
