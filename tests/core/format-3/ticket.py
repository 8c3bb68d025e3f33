import random
import time
from collections.abc import Callable
from uuid import uuid4


class TicketError(Exception):
    def __init__(self, code: str):
        self.code = code


class Ticket:
    def __init__(self, notify: Callable[[float], None]):
        self.id = str(uuid4())
        self._until, self._notify = time.time() + 60, notify

    def use(self) -> None:
        if time.time() >= self._until:
            raise TicketError("expired")
        self._notify(random.random())
