import { type Card, createEmptyCard, fsrs, Rating, State } from "ts-fsrs";

export class Flashcard {
  private scheduler = fsrs({ enable_fuzz: false });
  private now: number;
  private card: Card;

  constructor(spec: { start: string }) {
    this.now = Date.parse(spec.start);
    this.card = createEmptyCard(this.now);
  }

  step(command: { wait: number; rating: "Again" | "Hard" | "Good" | "Easy" }) {
    this.now += command.wait * 60_000;
    this.card = this.scheduler.next(this.card, this.now, Rating[command.rating]).card;
    const seconds = (this.card.due.getTime() - this.now) / 1000;
    return this.card.state === State.Review ? { days: seconds / 86_400 } : { seconds };
  }

  snapshot() {
    const { state, stability, difficulty } = this.card;
    return { phase: State[state], stability, difficulty };
  }
}
