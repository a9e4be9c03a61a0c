type Values = Int32Array | Float64Array;

/**
 * A number for each row, 0 until it is set. Typed arrays lie outside the JavaScript heap, which a
 * small host limits far more tightly than it limits memory.
 */
export class Column {
  private constructor(private values: Values) {}

  static ofIntegers(): Column {
    return new Column(new Int32Array(8));
  }

  static ofFloats(): Column {
    return new Column(new Float64Array(8));
  }

  get(row: number): number {
    return row < this.values.length ? (this.values[row] as number) : 0;
  }

  set(row: number, value: number): void {
    if (row >= this.values.length) this.grow(2 * row);
    this.values[row] = value;
  }

  /** Copies the rows below `end`. */
  copy(end: number): Column {
    return new Column(this.values.slice(0, end));
  }

  private grow(rows: number): void {
    const old = this.values;
    this.values = old instanceof Int32Array ? new Int32Array(rows) : new Float64Array(rows);
    this.values.set(old);
  }
}
