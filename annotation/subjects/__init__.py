"""The people who take part: how they are admitted and seated, what they answer, and how their part ends."""
