"""Ashdeck: a deck-building fight against one enemy, with a single pass through the deck."""

from typing import Literal, TypedDict

from reference.rng import MODULUS, Rng

MAX_HAND_SIZE = 100

# A table, not int(): that would also read "p01", "p+1", "p1\n" and the digits of other scripts.
SLOT_OF_COMMAND = {f"p{slot}": slot for slot in range(MAX_HAND_SIZE)}
PLAY_COMMANDS = list(SLOT_OF_COMMAND)

Rejection = Literal["fight-over", "turn-limit", "no-such-card", "not-enough-energy", "unknown-command"]


class Card(TypedDict):
    id: str
    cost: int
    damage: int
    block: int
    count: int


class Params(TypedDict):
    playerHp: int
    enemyHp: int
    enemyAttack: int
    energyMax: int
    handSize: int
    turnLimit: int
    punishHp: int
    rewardGold: int


class AshdeckSpec(TypedDict):
    seed: int
    params: Params
    cards: list[Card]
    strategy: list[str]


class AshdeckResult(TypedDict):
    ok: bool
    reason: Rejection | None


class AshdeckSnapshot(TypedDict):
    block: int
    cardCount: int
    damageConserved: bool
    dealt: int
    enemyHp: int
    energy: int
    hand: list[str]
    over: bool
    played: int
    playerHp: int
    turn: int
    won: bool


class Ashdeck:
    """Commands are "p<i>", which plays card i of the hand, and "e", which ends the turn.

    The snapshot is the state's identity: the deck is what `played` and the hand leave of the shuffle.
    """

    def __init__(self, spec: AshdeckSpec) -> None:
        # Read by key and never copied, so that a caller can watch which parameters matter.
        self.params = params = spec["params"]
        self.deck: list[Card] = []
        for card in spec["cards"]:
            self.deck += [card] * int(card["count"])
        Rng(spec["seed"]).shuffle(self.deck)
        self.hand: list[Card] = []
        self.player_hp = params["playerHp"]
        self.enemy_hp = params["enemyHp"]
        self.turn = self.block = self.dealt = self.played = 0
        self.over = False
        self._begin_turn()

    def step(self, command: object) -> AshdeckResult:
        if self.over:
            return _rejected("fight-over")
        if self.turn > self.params["turnLimit"]:
            self.over = True
            return _rejected("turn-limit")
        if command == "e":
            return self._end_turn()
        if isinstance(command, str) and command in SLOT_OF_COMMAND:
            return self._play(SLOT_OF_COMMAND[command])
        return _rejected("unknown-command")

    def snapshot(self) -> AshdeckSnapshot:
        return {
            "block": self.block,
            "cardCount": len(self.hand) + len(self.deck) + self.played,
            "damageConserved": self.dealt == self.params["enemyHp"] - self.enemy_hp,
            "dealt": self.dealt,
            "enemyHp": self.enemy_hp,
            "energy": self.energy,
            "hand": [card["id"] for card in self.hand],
            "over": self.over,
            "played": self.played,
            "playerHp": self.player_hp,
            "turn": self.turn,
            "won": self.enemy_hp == 0,
        }

    def commands(self) -> list[str]:
        """Each card in the hand, the empty slot after them, the end of the turn, and a malformed play."""
        return [*PLAY_COMMANDS[: len(self.hand) + 1], "e", "p-1"]

    @staticmethod
    def specs() -> list[dict[str, object]]:
        return [
            {},
            {"seed": 0},
            {"seed": MODULUS},
            {"seed": 2**53 - 1},
            {"seed": 201, "params": {"enemyHp": 70}},
            {"seed": 202, "params": {"enemyHp": 90, "enemyAttack": 3}},
            {"seed": 203, "params": {"enemyHp": 17}},
            {"seed": 204, "params": {"playerHp": 12}},
            {"seed": 205, "params": {"playerHp": 9, "enemyAttack": 11}},
            {"seed": 206, "params": {"turnLimit": 2}},
            {"seed": 207, "params": {"energyMax": 1, "handSize": 2}},
            {"seed": 208, "params": {"energyMax": 9, "handSize": 13}},
            {"cards": [{"id": "bash", "cost": 2, "damage": 8, "block": 4, "count": 7}]},
            {"cards": []},
        ]

    def _play(self, slot: int) -> AshdeckResult:
        if slot >= len(self.hand):
            return _rejected("no-such-card")
        if self.hand[slot]["cost"] > self.energy:
            return _rejected("not-enough-energy")
        card = self.hand.pop(slot)
        damage = min(card["damage"], self.enemy_hp)
        self.played += 1
        self.energy -= card["cost"]
        self.block += card["block"]
        self.dealt += damage
        self.enemy_hp -= damage
        self.over = self.enemy_hp == 0
        return {"ok": True, "reason": None}

    def _end_turn(self) -> AshdeckResult:
        unblocked = max(0, self.params["enemyAttack"] - self.block)
        self.player_hp = max(0, self.player_hp - unblocked)
        # No block is left either way: a fatal attack used it all, and otherwise it expires.
        self.block = 0
        if self.player_hp == 0:
            self.over = True
        else:
            self._begin_turn()
        return {"ok": True, "reason": None}

    def _begin_turn(self) -> None:
        self.turn += 1
        self.energy = self.params["energyMax"]
        room = int(self.params["handSize"]) - len(self.hand)
        self.hand += self.deck[:room]
        del self.deck[:room]


def _rejected(reason: Rejection) -> AshdeckResult:
    return {"ok": False, "reason": reason}
