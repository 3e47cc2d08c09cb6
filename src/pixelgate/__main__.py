from pixelgate.pipeline.cli import main

main()
