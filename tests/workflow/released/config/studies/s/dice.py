import random


def roll(seed):
    return {"mean": 10 + random.Random(seed).gauss(0, 1)}
