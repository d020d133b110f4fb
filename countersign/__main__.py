from countersign.main import main

main()
