class Counter:
    def __init__(self, spec):
        self.total = int(spec.get("start", 0))

    def step(self, command):
        if command == "reject":
            raise ValueError(command)
        self.total += 1
        return command

    def snapshot(self):
        return {"total": self.total}

    def commands(self):
        return [4.0, "reject", {"z": 1, "a": 2**64 + 1}]
