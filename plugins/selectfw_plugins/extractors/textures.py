"""The names of Haralick's measures, apart from their kernel so that declaring them does not import numba."""

MEASURES = {
    "asm": "how uniform the texture is (Haralick's angular second moment)",
    "contrast": "how sharply neighbouring pixels differ (Haralick's contrast)",
    "correlation": "how well a pixel foretells its neighbour (Haralick's correlation)",
    "variance": "how much the brightness varies (Haralick's variance)",
    "idm": "how smooth the texture is (Haralick's inverse difference moment)",
    "sum_average": "how bright pairs of neighbouring pixels are (Haralick's sum average)",
    "sum_variance": "how much the brightness varies from patch to patch (Haralick's sum variance)",
    "sum_entropy": "how many shades of patch there are (Haralick's sum entropy)",
    "entropy": "how disordered the texture is (Haralick's entropy)",
    "difference_variance": "how uneven the steps between neighbouring pixels are (Haralick's difference variance)",
    "difference_entropy": "how many sizes of step lie between neighbouring pixels (Haralick's difference entropy)",
    "imc1": "how little a pixel tells of its neighbour, from −1 to 0 (Haralick's first information measure)",
    "imc2": "how much a pixel tells of its neighbour, from 0 to 1 (Haralick's second information measure)",
}
"""In the order of the columns of `haralick.haralick`."""

TEXTURES = {
    **{f"{name}_mean": f"{text}, averaged over four directions" for name, text in MEASURES.items()},
    **{f"{name}_spread": f"how much this differs between four directions: {text}" for name, text in MEASURES.items()},
}
"""The features that are made of them: all the means, and then all the spreads."""
