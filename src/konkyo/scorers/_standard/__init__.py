"""`standard`: a pretrained encoder, combined with n-grams."""
