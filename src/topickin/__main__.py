from topickin.cli import main

main()
