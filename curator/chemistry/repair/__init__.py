"""Correction of OCR and letter-case errors: candidate generation, scoring and selection."""
