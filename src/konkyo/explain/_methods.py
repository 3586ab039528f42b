"""The names of the gradient maps, apart from their code, which loads PyTorch."""

GRADIENT_METHODS = ("saliency", "input-x-gradient", "integrated-gradients")
