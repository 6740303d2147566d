# Written by `opaque calibrate`. Colours are red, green, blue. Positions are pixels from the top left.
# Heights and the top face are in block widths. `scene` is a small JPEG of the first picture.
format: opaque-calibration
version: 1
size: [640, 480]
blocks:
  red:
    colours:
    - [202, 37, 32]
    height: 1.0
    height_error: 0.009
    measured_at: 1.0
  green:
    colours:
    - [37, 142, 62]
    height: 1.0
    height_error: 0.009
    measured_at: 1.0
  blue:
    colours:
    - [32, 77, 197]
    height: 1.493
    height_error: 0.013
    measured_at: 2.85
  yellow:
    colours:
    - [227, 192, 37]
    height: 1.493
    height_error: 0.051
    measured_at: 2.85
stand:
  box: [300, 230, 340, 430]
  foot: [320.0, 430.0]
  block_width: 39.87
  taper: 0.0015
  taper_error: 0.0046
  slant: 0.0
  top_face: 0.0
  face_on: true
white: [196, 190, 182]
surroundings:
- [160, 164, 170]
- [196, 190, 182]
- [102, 102, 102]
- [218, 218, 218]
- [62, 62, 62]
person_zone: [430, 20, 640, 440]
scene: |
  /9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAMCAgICAgMCAgIDAwMDBAYEBAQEBAgGBgUGCQgKCgkI
  CQkKDA8MCgsOCwkJDRENDg8QEBEQCgwSExIQEw8QEBD/2wBDAQMDAwQDBAgEBAgQCwkLEBAQEBAQ
  EBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBD/wAARCAB4AKADASIA
  AhEBAxEB/8QAHwAAAQUBAQEBAQEAAAAAAAAAAAECAwQFBgcICQoL/8QAtRAAAgEDAwIEAwUFBAQA
  AAF9AQIDAAQRBRIhMUEGE1FhByJxFDKBkaEII0KxwRVS0fAkM2JyggkKFhcYGRolJicoKSo0NTY3
  ODk6Q0RFRkdISUpTVFVWV1hZWmNkZWZnaGlqc3R1dnd4eXqDhIWGh4iJipKTlJWWl5iZmqKjpKWm
  p6ipqrKztLW2t7i5usLDxMXGx8jJytLT1NXW19jZ2uHi4+Tl5ufo6erx8vP09fb3+Pn6/8QAHwEA
  AwEBAQEBAQEBAQAAAAAAAAECAwQFBgcICQoL/8QAtREAAgECBAQDBAcFBAQAAQJ3AAECAxEEBSEx
  BhJBUQdhcRMiMoEIFEKRobHBCSMzUvAVYnLRChYkNOEl8RcYGRomJygpKjU2Nzg5OkNERUZHSElK
  U1RVVldYWVpjZGVmZ2hpanN0dXZ3eHl6goOEhYaHiImKkpOUlZaXmJmaoqOkpaanqKmqsrO0tba3
  uLm6wsPExcbHyMnK0tPU1dbX2Nna4uPk5ebn6Onq8vP09fb3+Pn6/9oADAMBAAIRAxEAPwD1+j6V
  W1KaS3026nhba8cEjqcdCFJFfPP/AAtv4hD/AJmD/wAlIP8A4iuiUlHcyUbn0fRXzrbfFn4gPcxI
  +v5VnUEfZIOQT/uV9FDpTjJS2BqwUe1FFMQUcUUUAH0oxRR70AFFFB9KACjvR+NFMAo+lQXd7Zaf
  Cbi/u4baIEAyTSBFyegyeKo/8JV4X/6GTS//AAMj/wAaVwNUUe9ULXXtCv5xa2OtWFxM2SI4rlHY
  464AOav0AFHHej8aKAKmsAnSb4Acm2k4H+6a+UvsV4f+XWb/AL9mvriiplDmGpWPkyzs7v7XAfss
  2PNX+A+tfWdBoojHlBu4UCigelUIKOvFHFHWmAUUUUgDFFJS96ACj3o9qM0AcZ8Wv+ROl/67xfzN
  eHe1fQ3jbw/c+J9DbSrSeKKRpEfdJnGAfYV55/wpbXh/zFbD/wAf/wDiaynFt6FxdlqZXwq/5HS0
  /wCucv8A6Aa925rznwb8NNW8N6/Dq11f2kscSupWPduO5SO4969G5qqaaWopO7Ciij3qyQ+tHHaj
  IooAKPaijigA6iivZbH4XeE57K3nkhud8kSO2Jj1IBNTf8Ko8In/AJY3X/f81HtEVys8Uoq1qtvF
  aapeWkIIjguJI0B67QxAqrVkhRx1oo+lMA70Yo9zQPrSEGKBR+NAoGJS0Ue9ABRR2ooAPwoNFH40
  AH50VU1bVtO0PT5tW1a7jtbS3AaWaQ/KgJAGfxIrl/8Ahcnwv/6HXTv++j/hQ2kB2fWgZrltM+KP
  w+1m/g0vS/Fdjc3dy2yKJGO529BxXU0bgfSWl/8AIMtP+uEf/oIq12xXzQLq5AAFxKAO280farn/
  AJ+Zf++zWXsvMvnLWv8A/Id1H/r7m/8AQzVCgkscnJJ5yaPatUQHGaPrRW7oVlaXFo8k8CuwlIyf
  TArwuI8/ocNYF4/ERcoppWja+vq0deCwk8dV9lB2fmYVH1rd12ytLa0R4IFRjIASPTBrCo4cz+hx
  LgVj8PFxi21aVr6ejYY3BywNX2M3d+QUUcUe2K945AoNGKKQAaKK9f8ACnhTw7e+HbC7utIglllh
  DO7A5Y5pSkojSueQUV7p/wAIV4V/6Adt+R/xryTxjZ2th4lvrOzhWKGN1CIvQfKDSjNSdhuNjyv4
  5/8AJKPEP/XGP/0clfFlfd/j3wu/jPwjqPhiK8W0a/jVBMybwmHVumRnp614d/wyXqH/AEO9v/4A
  t/8AF1M4tvQcXbc8z+Df/JUPDn/X4v8AI19uV4V4K/ZsvvCfirTPEkniyC5XT5xKYltCpfAIxnec
  da91pwTS1FJ32AUcUUZqyQo+lFFABXSeG/8AjxfH/PU/yFc3Xzv+0Tf39r41sY7W9nhQ6XESscjK
  CfNl5wK4sw4Hn4hUf7Fp1lRb97mceb4elrrf1Khm8ckf1uUObpa9t/vPqzxJ/wAeKf8AXUfyNc3X
  zv8As7X9/deNb2O6vJ5kGlyELJIWGfOi55NfRFGX8Dz8PaP9iVKyrNe9zKPL8XS13t6jnm6zt/W4
  w5b6Wvfb7gooo+ldpAdaKKOtABXtPg/V9Kg8M6dFPqdpG6QgMrTKCDk9QTXi1HeplHmGnY+gjrmi
  /wDQYsv/AAIT/GvGfG80Nx4q1Ca3lSSNnXa6MCp+RehFYXFL9aIw5dRt3Nv/AIRHUv8Anvbf99N/
  hR/wiOpd57b/AL6b/wCJrrqPrXD9ZqHT7GByX/CI6l/z3tv++m/+JpP+ER1L/nvbf99N/wDE111F
  H1moHsYnI/8ACI6l/wA97b/vpv8ACj/hEdS/5723/fTf4V11FH1moHsYnI/8IjqX/Pe2/wC+m/wo
  PhHUv+e9t/303+FddRmj6zUD2MTkf+ER1L/nvbf99N/hXy/+1Dplzpvj/T4Jijs2jxOCmSMefMPT
  2r7Or5q/aW/5Hqx/7BMX/o6avSynierw3iVj401Oyas3bfzsz53ilxw+XuaV9UcP+y/plzqXj+/g
  hKKy6PK+ZMgY86EenvX0/wD8IjqX/Pe2/wC+m/8Aia8Y/Zp/5Hq//wCwRL/6Ohr6VozXierxJiXj
  pU1C6Ste+3nZBws44jL1Nq2rOR/4RHUif9fbf99N/wDE0f8ACI6l/wA9rb/vpv8ACuuorzfrNQ+i
  9jE5H/hEdS/5723/AH03/wATS/8ACI6l/wA9rb/vpv8A4mut+lFH1moHsYnI/wDCI6l/z3tv++m/
  +Jo/4RHUv+e9t/303/xNdd+NGOxo+s1A9jE5H/hEdS/5723/AH03/wATS/8ACIaj/wA97b/vpv8A
  4mutoo+s1A9jEKPpRRWBqFFLSUAFFFFABRRS0AJXyn+1bNNH8RNOWOaRR/YsPCsQP9fPX1ZXmPxP
  +Bmm/E3X7fXrzX7mxe3s0tBHFCrghXd92Sf+mmPwrgzGjUxFDkpb3R9LwnicrwmZKrnEFKjZ6Sjz
  q/TRpnkP7KU00nxE1FZJpHH9izHDMSP9fBX1ZXmPww+Bmm/DLX7jXrPX7m+eeze0McsKoAGdG3ZB
  6/IPzr06jLqNTD0OSrvcOLMTleLzJ1Mngo0bLSMeRX66JIKWkorvPmgooooAKX2pKKAFpKKKACii
  igAFFFFAwooooEFFFFAwooooEFFFFABRRRQMKXvRRQISiiigAooopDP/2Q==
