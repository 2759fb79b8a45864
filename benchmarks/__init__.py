"""Measurements of speed, memory and accuracy. No part of the tests or of the wheel."""
