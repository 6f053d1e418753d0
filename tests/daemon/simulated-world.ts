// Seeded time and chance for several machines in one process. While a world runs it stands in for
// the global clock and timers, so the code under test needs no clock of its own.
import { setImmediate } from "node:timers/promises";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** A process on a machine. What it has scheduled dies with it. */
export interface Process {
  skewMs: number;
  dead?: boolean;
  /** Whether it has more to do before any time passes. */
  busy?(): boolean;
}

const OUTSIDE: Process = { skewMs: 0 };

export class World {
  now = Date.UTC(2027, 0, 1);
  private current = OUTSIDE;
  private readonly events = [];
  private readonly random;

  constructor(seed: number) {
    this.random = xoroshiro128plus(seed);
  }

  between(least: number, most: number): number {
    return uniformInt(this.random, least, most);
  }

  chance(share: number): boolean {
    return this.between(0, 9999) < share * 10_000;
  }

  after(ms: number, run: () => unknown, process = OUTSIDE, repeats = false) {
    return this.schedule({ ms, run, process, repeats });
  }

  /** Runs until `done` says so, which is asked once a simulated minute, or for `limitMs`. */
  async run(done: () => boolean, limitMs: number) {
    using _clock = this.takeOverClock();
    let over = false;
    this.after(60_000, () => over = done(), OUTSIDE, true);
    for (const end = this.now + limitMs; !over && this.now < end;) {
      const event = this.events.pop();
      if (event.cancelled || event.process.dead) continue;
      this.now = event.at;
      this.current = event.process;
      if (event.repeats) this.schedule(event);
      event.run();
      do await setImmediate(); while (this.current.busy?.());
    }
  }

  private schedule(event) {
    event.at = this.now + event.ms;
    this.events.splice(this.events.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
    return event;
  }

  private takeOverClock() {
    const local = () => this.now + this.current.skewMs;
    const cancel = (event) => void (event && (event.cancelled = true));
    const fakes = {
      setTimeout: (run, ms = 0) => this.after(ms, run, this.current),
      setInterval: (run, ms) => this.after(ms, run, this.current, true),
      clearTimeout: cancel,
      clearInterval: cancel,
      Date: class extends Date {
        /** Record keys then take their time from here, and not from a native clock. */
        static isFake = true;
        static override now = local;
        constructor(time = local()) {
          super(time);
        }
      },
    };
    const real = Object.fromEntries(Object.keys(fakes).map((name) => [name, globalThis[name]]));
    Object.assign(globalThis, fakes);
    performance.now = () => this.now;
    // A record key ends in a random number, and the key decides how agents rank.
    const { random } = Math;
    Math.random = () => this.between(0, 9999) / 10_000;
    return {
      [Symbol.dispose]() {
        Object.assign(globalThis, real);
        delete performance.now;
        Math.random = random;
      },
    };
  }
}
