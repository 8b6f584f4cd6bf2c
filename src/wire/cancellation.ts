type Listener = (reason: Error) => void;

/** An abort signal that costs almost nothing to make: every request needs one, and very few are ever cancelled. */
export class Cancellation {
  reason: Error | undefined;
  private listeners: Set<Listener> | undefined;
  private controller: AbortController | undefined;

  cancel(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.listeners ?? []) listener(reason);
    this.listeners = undefined;
  }

  /** Calls the listener on cancellation, at once if that has happened. Returns a function that removes it. */
  listen(listener: Listener): () => void {
    this.listeners ??= new Set();
    if (this.reason) listener(this.reason);
    else this.listeners.add(listener);
    return () => void this.listeners?.delete(listener);
  }

  /** The same cancellation, for code that takes a standard signal. */
  get signal(): AbortSignal {
    if (!this.controller) {
      const controller = new AbortController();
      this.controller = controller;
      this.listen((reason) => controller.abort(reason));
    }
    return this.controller.signal;
  }
}
