"""Train the nets that judge duplicates."""

from training.duplicates import train

train(0)
