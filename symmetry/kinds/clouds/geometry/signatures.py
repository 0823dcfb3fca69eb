"""Numbers that are the same for a cloud in every pose, mirrored or not, and in every order."""

import torch
from torch import Tensor

from .planes import dot, planes_of
from .sorting import ascending

_QUANTILES = 12


def signature(points: Tensor, mask: Tensor, species: Tensor | None) -> Tensor:
    """(rows, features) of centred, padded points. Noise of 1% of the radius moves it by 0.01.

    A plain cloud's size is left out, since augmentation often changes it.
    """
    count, real = mask.sum(1), mask.T.contiguous().float()
    planes = planes_of(points) * real
    radius = (dot(planes, planes).sum(0) / count).sqrt().clamp(min=1e-12)
    planes /= radius
    squares = dot(planes, planes)
    moment = torch.stack([(planes * plane).sum(1, keepdim=True) for plane in planes]) / count
    skew = (planes * squares).sum(1, keepdim=True) / count
    spread = dot(dot(moment, planes), planes)
    measures = [squares.sqrt(), spread.sqrt(), dot(planes, skew).tanh()]
    if species is not None:
        element = (2.3 * species.T.contiguous()).sin()
        measures += [measures[which] + element for which in (0, 1)]
    last = (1 - real) * torch.finfo(real.dtype).max
    ordered = ascending(torch.stack(measures).add_(last).permute(2, 0, 1))
    shares = (torch.arange(_QUANTILES, device=points.device) + 0.5) / _QUANTILES
    places = (shares * count[:, None]).long()[:, None].expand(-1, len(measures), -1)
    quantiles = ordered.gather(2, places)
    features = quantiles.nan_to_num().flatten(1) / (_QUANTILES * len(measures)) ** 0.5
    return features if species is None else torch.cat([features, radius.log()[:, None]], 1)
