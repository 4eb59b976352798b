display_name: GitHub
