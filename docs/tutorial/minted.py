from coins import Coins, Picture


class Minted(Coins):
    painter = "MintedPicture"


class MintedPicture(Picture):
    def draw(self, screen, scene):
        import pygame  # here, so that a server never loads it

        super().draw(screen, scene)
        if image := scene.content.image("coin.png"):
            image = pygame.transform.scale(image, (32, 32))
            screen.blit(image, image.get_rect(center=scene.world.coin.xy))
