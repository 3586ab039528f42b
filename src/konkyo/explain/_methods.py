"""The names of the feature maps, apart from their code, which loads PyTorch."""

GRADIENT_METHODS = ("saliency", "input-x-gradient", "integrated-gradients")
METHODS = ("contribution", "attention", *GRADIENT_METHODS, "random")
