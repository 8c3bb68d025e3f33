class Field:
    def __init__(self, spec):
        self.map = [[0] * 20 for _ in range(20)]
        self.height, self.last, self.flags = 1.0, [], {}

    def step(self, row):
        self.map[row][row] += 1
        self.height *= 1.1
        self.last = [*self.last, f"dug in row {row}"][-4:]
        if not self.flags.pop(str(row), None):
            self.flags[str(row)] = {"up": True}

    def snapshot(self):
        return {"map": self.map, "height": self.height, "last": self.last, "flags": self.flags}

    def commands(self):
        return [2, 9, 10]
