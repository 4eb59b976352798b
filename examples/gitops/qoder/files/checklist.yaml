path: content/checklist.txt
name: checklist.txt
