"""The transparent surface over a GPU's picture. Only what changes in a frame is drawn again."""

import pygame

from gameod.ui.toolkit.marks import Blit, Mark


class Layer:
    """Keeps a frame's marks until `update`, to compare them with the last frame's.

    Whoever asks for the `surface` may draw anywhere on it. For the rest of that frame marks are
    therefore drawn at once, and all of it counts as changed.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self._surface = pygame.Surface(size, pygame.SRCALPHA)
        self._marks: list[Mark] = []
        """Of this frame."""
        self._is_lent = False
        self._shown: list[Mark] | None = None
        """What the pixels show, if that is known."""
        self._bounds: dict[Mark, pygame.Rect] = {}
        """Of those."""
        self._changed: set[tuple[int, int]] = set()
        """The tops and bottoms of what has been erased or lent."""
        self._blank = pygame.Surface(size, pygame.SRCALPHA)
        self._blank.set_alpha(None)  # so that it is copied, and not blended

    def begin_frame(self) -> None:
        self._marks = []
        self._is_lent = False

    @property
    def surface(self) -> pygame.Surface:
        self.update()
        self._is_lent = True
        self._shown = None
        return self._surface

    def add(self, mark: Mark) -> None:
        if self._is_lent:
            mark.draw(self._surface)
        else:
            self._marks.append(mark)

    def clear(self) -> None:
        self._marks = []
        if self._is_lent:
            self._surface.fill((0, 0, 0, 0))

    def update(self) -> pygame.Surface:
        """Draw this frame's marks. The surface that it returns is only for reading."""
        if self._is_lent:
            self._changed = {(0, self._surface.get_height())}
            return self._surface
        known, marks = self._bounds, self._marks
        bounds = [known.get(mark) or mark.bounds() for mark in marks]
        self._bounds = dict(zip(marks, bounds, strict=True))
        dirty = self._dirty_areas(known)
        redrawn: list[tuple[Mark, bool]] = []
        boxes: list[pygame.Rect] = []
        copied: list[pygame.Rect] = []
        for mark, box in zip(marks, bounds, strict=True):
            if box.collidelist(dirty) >= 0:
                is_copied = box.collidelist(boxes) < 0 and _can_be_copied(mark)
                redrawn.append((mark, is_copied))
                boxes.append(box)
                if is_copied:
                    copied.append(box)
        self._erase(dirty, but=copied)
        for mark, is_copied in redrawn:
            self._draw(mark, is_copied)
        self._shown = marks.copy()
        return self._surface

    def take_changed_rows(self) -> list[range]:
        """Those that may differ from when this was last called. Call `update` first."""
        bands: list[range] = []
        for top, bottom in sorted(self._changed):
            if bands and top <= bands[-1].stop:
                bands[-1] = range(bands[-1].start, max(bottom, bands[-1].stop))
            else:
                bands.append(range(top, bottom))
        self._changed = set()
        return bands

    def _dirty_areas(self, before: dict[Mark, pygame.Rect]) -> list[pygame.Rect]:
        """Every mark lies wholly within them or wholly outside, so none needs clipping."""
        now = self._bounds
        kept = [mark for mark in self._marks if mark in before]
        if self._shown is None or kept != [mark for mark in self._shown if mark in now]:
            return [self._surface.get_rect()]
        dirty = [box for mark, box in before.items() if mark not in now]
        dirty += [box for mark, box in now.items() if mark not in before]
        clean = [now[mark] for mark in kept]
        for area in dirty:  # which grows meanwhile
            for index in reversed(area.collidelistall(clean)):
                dirty.append(clean.pop(index))
        return dirty

    def _erase(self, areas: list[pygame.Rect], but: list[pygame.Rect]) -> None:
        """An area that lies within one of `but` is about to be overwritten, so it is left."""
        self._surface.set_clip(None)
        whole = self._surface.get_rect()
        for area in filter(None, map(whole.clip, {tuple(area) for area in areas})):
            self._changed.add((area.top, area.bottom))
            if any(box.contains(area) for box in but):
                continue
            if area == whole:
                self._surface.fill((0, 0, 0, 0))
            else:  # SDL takes five times as long to fill a part
                self._surface.blit(self._blank, area, ((0, 0), area.size))

    def _draw(self, mark: Mark, is_copied: bool) -> None:
        if is_copied and isinstance(mark, Blit):
            pixels = mark.image.subsurface(mark.image.get_rect())
            pixels.set_alpha(None)
            self._surface.blit(pixels, mark.corner)
        else:
            mark.draw(self._surface)


def _can_be_copied(mark: Mark) -> bool:
    """Whether, with nothing under it, copying gives what blending would in many times as long."""
    if not isinstance(mark, Blit):
        return False
    image = mark.image
    return image.get_masks()[3] != 0 and image.get_alpha() == 255 and not image.get_colorkey()
