from stepframe.demos.arena import game

if __name__ == "__main__":
    game.run()
