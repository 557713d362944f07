"""How the profiles relate to a label that was held out of the clustering."""

from praxigram.profiles.outside_label.relation import OutsideLabel, label_column, relate_label

__all__ = ["OutsideLabel", "label_column", "relate_label"]
