"""The four networks of the papers by Sato et al. and by Kato."""
