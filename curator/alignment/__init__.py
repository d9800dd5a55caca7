"""The keys by which rows of different tables align: material and conditions."""
