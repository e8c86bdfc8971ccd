"""The identification of a text's class, such as its writer's native language, without Django."""
