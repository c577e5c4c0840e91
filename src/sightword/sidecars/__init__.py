"""Put results where trainers and photo programs read them, and take them out again."""
