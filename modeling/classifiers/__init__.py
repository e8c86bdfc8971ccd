"""This package identifies a text's class, such as its writer's native language, without Django."""
