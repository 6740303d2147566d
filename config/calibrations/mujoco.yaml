# Written by `opaque calibrate`. Colours are red, green, blue. Positions are pixels from the top left.
# Heights and the top face are in block widths. `scene` is a small JPEG of the first picture.
format: opaque-calibration
version: 1
size: [640, 480]
blocks:
  red:
    colours:
    - [192, 32, 30]
    height: 0.948
    height_error: 0.01
    measured_at: 0.96
  green:
    colours:
    - [33, 140, 61]
    height: 0.948
    height_error: 0.01
    measured_at: 0.96
  blue:
    colours:
    - [30, 77, 191]
    height: 1.414
    height_error: 0.019
    measured_at: 3.01
  yellow:
    colours:
    - [222, 183, 30]
    height: 1.414
    height_error: 0.019
    measured_at: 3.01
stand:
  box: [301, 220, 339, 406]
  foot: [320.0, 406.0]
  block_width: 37.65
  taper: 0.0045
  taper_error: 0.0057
  slant: 0.0
  top_face: 0.14
  face_on: true
white: [167, 161, 149]
surroundings:
- [145, 152, 159]
- [167, 161, 149]
- [230, 229, 232]
- [112, 113, 114]
- [155, 155, 157]
person_zone: [445, 0, 640, 480]
scene: |
  /9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAMCAgICAgMCAgIDAwMDBAYEBAQEBAgGBgUGCQgKCgkI
  CQkKDA8MCgsOCwkJDRENDg8QEBEQCgwSExIQEw8QEBD/2wBDAQMDAwQDBAgEBAgQCwkLEBAQEBAQ
  EBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBD/wAARCAB/AKkDASIA
  AhEBAxEB/8QAHwAAAQUBAQEBAQEAAAAAAAAAAAECAwQFBgcICQoL/8QAtRAAAgEDAwIEAwUFBAQA
  AAF9AQIDAAQRBRIhMUEGE1FhByJxFDKBkaEII0KxwRVS0fAkM2JyggkKFhcYGRolJicoKSo0NTY3
  ODk6Q0RFRkdISUpTVFVWV1hZWmNkZWZnaGlqc3R1dnd4eXqDhIWGh4iJipKTlJWWl5iZmqKjpKWm
  p6ipqrKztLW2t7i5usLDxMXGx8jJytLT1NXW19jZ2uHi4+Tl5ufo6erx8vP09fb3+Pn6/8QAHwEA
  AwEBAQEBAQEBAQAAAAAAAAECAwQFBgcICQoL/8QAtREAAgECBAQDBAcFBAQAAQJ3AAECAxEEBSEx
  BhJBUQdhcRMiMoEIFEKRobHBCSMzUvAVYnLRChYkNOEl8RcYGRomJygpKjU2Nzg5OkNERUZHSElK
  U1RVVldYWVpjZGVmZ2hpanN0dXZ3eHl6goOEhYaHiImKkpOUlZaXmJmaoqOkpaanqKmqsrO0tba3
  uLm6wsPExcbHyMnK0tPU1dbX2Nna4uPk5ebn6Onq8vP09fb3+Pn6/9oADAMBAAIRAxEAPwDu6xNf
  8J6dritKR9nusYEyL1/3h/F/OtuiuxpPc5U2tUeWSfDLxCJSkctmyZ4fzCB+WM19YfA/x38GvhB4
  Ns9LkTT4dbljV9UuJJMyyz9+eoUfwr0A5xkknyKvpD9nDSvCt34KvJ7/AMOaVd3R1KRZJri0jkkI
  EUe0bmBOADwPrWU4KKujWE3J2Zsy/tPfDJ7WUw6vpryrGxRWmwC2OB+deBeN/iRrnjyJptUmtzAV
  DRxwRqqADkcjk9T1Pc17b+0c3hjQvhpOun+F9GinvriO23rYRAhDktjjuBj8a+NNJt9Rt9W+z6Bd
  qNOky09tOxPkDvs7nOeP17E5pamj0VzsqOKKK6jlDvRRRQAUtJ7UtACUUUUAFFFLQAlH40UZ7UAF
  H40UUALSUUUAFH0oo96AD8K9t+AXimx0zR9U0u7nSIpcrcjc2MhlCn/0AfnXiQxTZo2kjaNZ5oS4
  xuikKH9P61MlzKxUXyu56h+1J8QNJu/Del6ZZXQlb7U0rY6cJj/2avnLwdfPJr4Ln/XRuv07/wBK
  9Z8cfDzwV4v0/TNI8BarqK61c3aJG2q3Dm3jjKsWyQpI5C9Aa4e++FPi34beMrTTteexnIg+0PLa
  SsyKrB1Aw6q2cjsMe9YRT5kbyehvUUUV0nMHailpM0AFFHSigAoo7UD60AFFFFABRRRQAfhRRS0A
  JS/NRSce9G4BRS0lABS/hSUUAen+GvEfgC0tfDB8hLfVtOvra5nuXiIAMbFslu4yFrC+LnikeL/H
  uoavFdRXFvshigkiGFKCJc/+PFq42ipUEncpybVgoooqiQopaSgBaSilzQAlHFFFAB0ooooAKKKK
  ACiiigAowPSij8aAClpKOKACl60n0ooAKKKKACij8aXHegBKKMGnRJ5siR7sbmAzj1NROapxc5bL
  UaTk7IbS9q6r/hFLf/nqn/fDf/FVzl/bLaXk1sG3CNyM4xXyPDnHGW8UV54fBRmpRXM+ZJaXS6Sf
  c9PH5RXy6CnVas3bR/8AAK9FGaWvsTyxKKWkoAKWkpfwoAT8aKKKACjPsKKX8KAEpam+w3X/ADy/
  8eFH2K6/55f+PCs/a0/5l95fs59mQUVY+w3XaL/x4Vna9qVl4Z02TVtbnW2tYyFLn5iSegAXJJ+g
  pOvSiruSt6oulhq1eap0oNyeiSTbb7JFmj6Vzfhz4h+E/Fmr/wBh6HqEk175DXHltBIn7tSATlgB
  1Yd6ZcfEvwdayNHLqj/LII9y28jKWLADBC4IyRz0qFi6DSamtfNEZhTnlNRUcevZSeyl7r+52Ono
  rxHxZ+0HdWd2W8LafbyWMaDdJeQSb2fJ6BWGBjHXn6V6x8KtQ1Xx14SsPEWqW0cUlw04kFsjbPkm
  kjAXJYjhATk16HEWGnwrlv8Aama2hT/8mu9lbu7aI58BVjmeI+rYb3pfh95r1JbY+0w/76/zqS5t
  SL+eytkkP2cIH38HcRnjOOMEfrVTVIb610y7uoQUkhgkkRgRlWCkg/nXg5fmWGz/AAUcRhJe7UTS
  vp1cdV6nfXw1TBVXCotY72+89KrhdaP/ABNbnH/PSvmL/hdHxRz/AMjpf/8Ajn/xNe9eB7jV9d8J
  6Xq+pSvc3N1AJJJnIy5yeTXh8PeD+ceG1eWYZrXpThUXIlBzbvdS15oRVrLudOM4qwnEMVQw0JJx
  11S9Ojfc1c0fhU/2G6/55f8Ajw/xpfsNz/zy/wDHhX13tqf8y+88/wBnPsV6KsfYbr/nl/48KT7D
  df8APL/x4Ue1p/zL7w9nPsyD2oqx9huv+eX/AI8KPsN1/wA8v/HhR7Wn/MvvD2c+zK4oxU/2G6/5
  5f8Ajwo+w3X/ADy/8eH+NHtaf8y+8PZz7Mgox/nNT/Ybr/nl/wCPCj7Fd/8APP8A8eFHtqf8y+8P
  Zz7M1qKDRXhnpnm/xQ+LVx4D1K20iw0ZLu4mgW5d5ZNqBCzqAAOc5XPpj17fNmt+Kdb8U6zqNrf3
  14ZZVadTJdOyKzHjaM4AXOB9O1fS/wARPhH/AMJ7rUGsf8JB9h8m1W28v7J5ucO7bs71/v4xjtVX
  wN8CdE8I6lf6xfaj/a11e24tU8y1VI4UyDkKS3zZA5yOO1eTXw+JxFVxlpDpt+R+o5TnuQZBlMa2
  FXNi2veVpXe+nM04q2j919DwXS9Ln8M2ramZpXurazKNJHMyEqPmYZBzyQOvpWdqguLuS2u2ScW8
  1nDIwDuY1kbccZzjOB9eK+gLv4DJd2k1o/ikqs0bRkiy5AIxn/We9bHiz4P6dr/hvSPDOl6iNMg0
  gKFf7MJWlAjCAthlyxCjJ719HwbKjlmcUMVjny04Nt6X6Por9fI/nHFYDPs+xFTMc3k5VtLXcdbJ
  Kys+WKSXZX9T5LubKW61GLT7RHaW5gaJEBZtzmSMDA55ye1ffXgjwjY+HvCGj6MYUSS2s4lm8iVw
  jTFQZGHI+85Zug615b8PvgjZeB/ET+I7jWhqcwtWtoUazEaxbnRi/LMd3yADGMAnrmvX4NZ8iFIf
  s+7YAM7+v6V5/jvisTxpSoYTIo88KcuZ68t7xte0uXbVfM+14Lw0Moc6uM0lJW7218r7nM6TbyLO
  8+9hH5UUYBJO4+Whyc9fr7mptd/5Amo/9es3/oBqxaWkNlALeEYUEtz3JOSfzNRasAdKvQRkG3k/
  9BNefw/gv7FwNHDvVwV363u+/U7MfX9vOdT1Pimvrf4Wf8k90L/r1H8zXz1/Zmm9tPtv+/S/4V9H
  fD9Ej8F6QkaKqrbgBQMAcmv0TiPj2HFmHhho0HT5XzX5ua+jVvhXc/NuDsUq+LqRSt7v6o6Gikpa
  +OP0UKKKKACiiigA4oJFFFABRRRQIKKKKBhRR9KKBBRRRQMKKKKBBVLWmKaNfup5W2lI/wC+DV2o
  rmBbq2ltpPuzIyH6EYNJq6sXTcVNOaur6nxj9svev2yf/vs19WfDJ3k8A6G8jFmNquSep5NcH/wz
  hpv/AENNz/4DL/8AFV6l4e0aLw9odlokMplSyhWIOVwWx3x715eAw1ehNurtbufdcWYnhWthoRyD
  D06dTm95wpRptxs9G1FXV7aGjRRRXqnwYUUUUAFFFFABRRRQAUmKWjmgAoo9qKAEpaKKBB3ooooA
  KDRRQAUUUUDCij60UCCgUUUDDpRRRQIKKKO1AwooooAKPwoooA//2Q==
