from datetime import datetime, timedelta

from fsrs import Card, Rating, Scheduler, State


class Flashcard:
    def __init__(self, spec):
        self.scheduler = Scheduler(enable_fuzzing=False)
        self.now = datetime.fromisoformat(spec["start"])
        self.card = Card(card_id=1, due=self.now)

    def step(self, command):
        self.now += timedelta(minutes=command["wait"])
        self.card, _ = self.scheduler.review_card(self.card, Rating[command["rating"]], self.now)
        due = self.card.due - self.now
        return {"days": due.days} if self.card.state == State.Review else {"seconds": due.total_seconds()}

    def snapshot(self):
        card = self.card
        phase = card.state.name if card.last_review else "New"
        return {"phase": phase, "stability": card.stability or 0, "difficulty": card.difficulty or 0}

    def commands(self):
        ratings, minutes = ("Good", "Hard", "Easy", "Again"), (0, 1, 1440, 14400)
        return [{"wait": wait, "rating": rating} for wait in minutes for rating in ratings]
