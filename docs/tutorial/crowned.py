from tag import Tag, TagSketch


class Crowned(Tag):
    painter = "CrownedSketch"


class CrownedSketch(TagSketch):
    def draw(self, screen, scene):
        import pygame

        super().draw(screen, scene)
        crown, place = scene.content.image("crown.png"), scene.places.get(scene.world.it)
        if crown and place:
            crown = pygame.transform.scale(crown, (32, 32))
            screen.blit(crown, crown.get_rect(center=place))
