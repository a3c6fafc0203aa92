"""Stand-ins for the published families of models, with weights set by hand. Each takes and gives
numbers as its family does, and hides that in its weights, as training would."""

import numpy as np
from networks import FREE, Network

LUMA = np.array([0.299, 0.587, 0.114])
MEANS, DEVIATIONS = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
# A level from 0 to 1 is an element times the first, plus the second.
RANGES = {"1": (1, 0), "255": (1 / 255, 0), "signed": (0.5, 0.5), "imagenet": (DEVIATIONS, MEANS)}
PAINT = np.array([[0.8, 0.2, 0], [0.1, 0.7, 0.1], [0, 0.3, 0.5]])


def subject(width=120, height=80):
    y, x = np.indices((height, width))
    return np.hypot(x / width - 0.45, y / height - 0.55) < 0.25


def scene(width=120, height=80):
    """A warm disc on a cool ground, in 8 bits."""
    y, x = np.indices((height, width)) / np.reshape([height, width], (2, 1, 1))
    light = (0.1 + 0.8 * x + 0.08 * np.sin(20 * y))[..., None]
    colours = np.where(subject(width, height)[..., None], [1, 0.6, 0.2], light * [0.8, 0.9, 1])
    return np.uint8(np.clip(colours, 0, 1) * 255)


def layer(net, x, matrix, bias=0.0):
    matrix = np.asarray(matrix, float)
    return net.op("Conv", x, matrix[:, :, None, None], bias + np.zeros(len(matrix)))


def levels(net, taken, x="x", channels=3):
    """Three layers that give 0 to 1 for the range that is taken, and are blind outside it."""
    scale, offset = RANGES[taken]
    x = net.op("Relu", layer(net, x, np.eye(channels) * scale, offset))
    x = net.op("Relu", layer(net, x, -np.eye(channels), 1))
    return layer(net, x, -np.eye(channels), 1)


def warmth(net, taken, x="x"):
    """Logits of the subject. A darker or a paler picture leaves it in doubt."""
    return layer(net, levels(net, taken, x), [[30, 0, -42]], -14)


def channels_last(build):
    net = Network((1, "h", "w", 3))
    x = net.op("Transpose", "x", perm=[0, 3, 1, 2])
    return net, net.op("Transpose", build(net, x), perm=[0, 2, 3, 1])


def style():
    """Its instance norm is blind to the input's range."""
    net = Network()
    x = net.op("InstanceNormalization", net.mix("x", PAINT), [0.2] * 3, [0.5] * 3)
    return net, net.mix(levels(net, "1", x), np.eye(3) * 255)


def cartoon():
    def build(net, x):
        return net.op("Tanh", layer(net, levels(net, "signed", x), PAINT * 3, -1.4))

    return channels_last(build)


def painter():
    net = Network()
    return net, net.mix(levels(net, "1"), PAINT)


def upscaler():
    net = Network()
    return net, net.resize(levels(net, "1"), 2.0)


def edsr():
    net, shift = Network(), np.reshape([114.4, 111.5, 103.0], (3, 1, 1))
    x = layer(net, net.op("Sub", "x", shift), np.eye(3), shift.ravel())
    x = layer(net, levels(net, "255", x), np.eye(3) * 255, 0.3 - shift.ravel())
    return net, net.op("Add", net.resize(x, 2.0), shift)


def upscaler_of_bytes():
    net = Network()
    return net, net.resize(layer(net, levels(net, "255"), np.eye(3) * 254, 0.5), 2.0)


def noise_finder():
    net = Network((1, 1, "h", "w"))
    x = levels(net, "1", channels=1)
    return net, net.op("Sub", x, net.op("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4))


def u2_net():
    net = Network((1, 3, 64, 64))
    logits = warmth(net, "imagenet")
    return net, *(net.op("Sigmoid", net.op("Mul", logits, 1 - i / 10)) for i in range(7))


def matte():
    net = Network()
    return net, net.op("Sigmoid", warmth(net, "signed"))


def matte_of_logits():
    net = Network()
    return net, warmth(net, "1")


def edges():
    """As from Caffe: 0 to 255, and the means of blue, green and red."""
    net, shift = Network(), np.array([104.0, 116.7, 122.7])
    x = layer(net, net.op("Sub", "x", shift.reshape(3, 1, 1)), np.eye(3)[::-1], shift[::-1])
    return net, net.op("Sigmoid", warmth(net, "255", x))


def matte_of_bytes():
    net = Network()
    return net, net.op("Sigmoid", warmth(net, "255"))


def classes(net, taken, count, wanted):
    weights, bias = np.zeros((count, 1)), np.full(count, -4.0)
    weights[[0, wanted]], bias[[0, wanted]] = [[-0.5], [0.5]], 0
    return layer(net, warmth(net, taken), weights, bias)


def deeplab():
    net = Network()
    scores = classes(net, "imagenet", 21, 8)
    net.op("Neg", scores)
    net.nodes[-1].output[0] = "aux"
    return net, "aux", scores


def two_classes():
    net = Network()
    return net, net.op("Softmax", classes(net, "signed", 2, 1), axis=1)


def depth():
    net = Network()
    x = net.op("Relu", layer(net, levels(net, "imagenet"), [LUMA * 900], 200))
    return net, net.op("Squeeze", x, [1])


def colouriser():
    """From L* to a* and b*."""
    net = Network((1, 1, "h", "w"))
    x = net.op("Div", net.op("Sub", "x", 50.0), 100.0)
    return net, layer(net, levels(net, "1", layer(net, x, [[1]], 0.5), 1), [[20], [40]], [0, -10])


def features():
    net = Network(FREE)
    return net, net.op("Relu", net.conv(levels(net, "1"), 3, 32))


def save(build):
    net, *outputs = build()
    return net.save(f"{build.__name__}.onnx", *outputs)
