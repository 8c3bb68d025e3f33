def smallest(values: list[int]) -> list[int]:
    values.sort()
    return values[:1]
