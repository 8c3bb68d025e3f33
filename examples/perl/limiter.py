"""A rate limiter: a bucket of tokens that gains one every `period` seconds."""


class Limiter:
    def __init__(self, spec):
        if spec["period"] < 1:
            raise ValueError("the period must be at least a second")
        self.capacity, self.period = spec["capacity"], spec["period"]
        self.tokens, self.seconds = self.capacity, 0

    def step(self, command):
        if "wait" in command:
            gained, self.seconds = divmod(self.seconds + command["wait"], self.period)
            self.tokens = min(self.tokens + gained, self.capacity)
            return None
        if command["take"] > self.capacity:
            raise ValueError("more than the bucket holds")
        allowed = command["take"] <= self.tokens
        if allowed:
            self.tokens -= command["take"]
        return allowed

    def snapshot(self):
        return {"tokens": self.tokens, "seconds": self.seconds}

    def commands(self):
        return [{"take": n} for n in (1, 2, 5, 6)] + [{"wait": n} for n in (1, 7, 60)]
