"""Numbers that are the same for a cloud in every pose, mirrored or not, and in every order."""

import torch
from torch import Tensor

_QUANTILES = 12


def signature(points: Tensor, mask: Tensor, species: Tensor | None) -> Tensor:
    """(rows, features) of centred, padded points. Noise of 1% of the radius moves it by 0.01.

    A plain cloud's size is left out, since augmentation often changes it.
    """
    count = mask.sum(1, keepdim=True)
    points = points * mask[..., None]
    radius = (points.square().sum((1, 2))[:, None] / count).sqrt().clamp(min=1e-12)
    points = points / radius[..., None]
    squares = points.square().sum(2)
    moment = points.mT @ points / count[..., None]
    skew = (squares[:, None] @ points).mT / count[..., None]
    measures = [squares.sqrt(), ((points @ moment) * points).sum(2).sqrt(), (points @ skew)[..., 0]]
    measures[2] = measures[2].tanh()
    if species is not None:
        measures += [measures[which] + (2.3 * species).sin() for which in (0, 1)]
    ordered = torch.stack(measures, 1).masked_fill(~mask[:, None], torch.inf).sort(2).values
    shares = (torch.arange(_QUANTILES, device=points.device) + 0.5) / _QUANTILES
    quantiles = ordered.gather(2, (shares * count).long()[:, None].expand(-1, len(measures), -1))
    features = quantiles.nan_to_num().flatten(1) / (_QUANTILES * len(measures)) ** 0.5
    return features if species is None else torch.cat([features, radius.log()], 1)
