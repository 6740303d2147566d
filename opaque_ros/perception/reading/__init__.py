"""The stages that read the tower in one image, in the order in which `reader` runs them.

1. Segment: `blobs` finds connected regions of block colour, `reflections` removes their mirror
   images in the table, and `stacks` chains them into stacks and picks the tower.
2. Name: `runs` splits the tower into runs of one kind of block.
3. Count: `counting` decides how many blocks each run has, from its `silhouette`, its `heights` and
   `seams`, under many possible cameras (`perspective`).
4. Verify: `checks` looks for reasons to distrust the count, such as `unknown_objects`.
5. Retry: `faces` adds the faces that segmentation missed, and steps 2 to 4 run again.

Any stage may raise `result.NotSure` rather than guess.
"""
