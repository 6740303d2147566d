"""What a study is, before anyone takes part: its protocol, its questions, and the steps of each
seat.
"""
