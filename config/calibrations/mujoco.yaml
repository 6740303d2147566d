# Written by `opaque calibrate`. Colours are red, green, blue. Positions are pixels from the top left.
# Heights and the top face are in block widths. `scene` is a small JPEG of the first picture, and `empty`
# of the place without a tower. `perspectives` are the cameras that could have taken it.
format: opaque-calibration
version: 2
size: [640, 480]
blocks:
  red:
    colours:
    - [192, 32, 30]
    height: 0.949
    height_error: 0.031
    measured_at: 0.48
  green:
    colours:
    - [32, 139, 60]
    height: 0.949
    height_error: 0.03
    measured_at: 1.43
  blue:
    colours:
    - [30, 78, 192]
    height: 1.458
    height_error: 0.057
    measured_at: 2.64
  yellow:
    colours:
    - [222, 182, 31]
    height: 1.458
    height_error: 0.056
    measured_at: 4.15
stand:
  box: [301, 220, 339, 406]
  foot: [320.0, 406.0]
  block_width: 37.68
  taper: 0.0034
  taper_error: 0.0029
  slant: 0.0
  top_face: 0.05
  face_on: true
white: [167, 161, 149]
surroundings:
- [145, 152, 158]
- [167, 161, 149]
- [111, 111, 112]
- [241, 241, 243]
person_zone: [445, 0, 640, 480]
perspectives:
- {pitch: -7.0, focal: 2.201, side: 35.83, cost: 5.94, stretch: {red: 1.013, green: 1.013, blue: 1.066, yellow: 1.066}}
- {pitch: -5.7, focal: 1.155, side: 37.99, cost: 4.97, stretch: {red: 1.017, green: 1.017, blue: 1.079, yellow: 1.079}}
- {pitch: -4.7, focal: 0.794, side: 38.08, cost: 5.09, stretch: {red: 1.019, green: 1.019, blue: 1.087, yellow: 1.087}}
- {pitch: -3.8, focal: 2.255, side: 36.67, cost: 4.73, stretch: {red: 1.01, green: 1.01, blue: 1.055, yellow: 1.055}}
- {pitch: -3.2, focal: 0.646, side: 36.97, cost: 4.67, stretch: {red: 1.017, green: 1.017, blue: 1.079, yellow: 1.079}}
- {pitch: -2.5, focal: 1.183, side: 26.53, cost: 11.27, stretch: {red: 1.011, green: 1.011, blue: 1.058, yellow: 1.058}}
- {pitch: -2.1, focal: 1.399, side: 36.65, cost: 3.9, stretch: {red: 1.01, green: 1.01, blue: 1.053, yellow: 1.053}}
- {pitch: -1.6, focal: 1.654, side: 36.6, cost: 3.98, stretch: {red: 1.009, green: 1.009, blue: 1.049, yellow: 1.049}}
- {pitch: -1.1, focal: 1.955, side: 35.59, cost: 4.85, stretch: {red: 1.008, green: 1.008, blue: 1.046, yellow: 1.046}}
- {pitch: -0.8, focal: 0.734, side: 37.61, cost: 3.94, stretch: {red: 1.009, green: 1.009, blue: 1.05, yellow: 1.05}}
- {pitch: -0.4, focal: 1.763, side: 38.56, cost: 5.01, stretch: {red: 1.007, green: 1.007, blue: 1.044, yellow: 1.044}}
- {pitch: -0.0, focal: 0.662, side: 37.51, cost: 3.91, stretch: {red: 1.007, green: 1.007, blue: 1.042, yellow: 1.042}}
- {pitch: 0.3, focal: 1.59, side: 37.49, cost: 3.81, stretch: {red: 1.006, green: 1.006, blue: 1.04, yellow: 1.04}}
- {pitch: 0.7, focal: 0.597, side: 35.42, cost: 4.81, stretch: {red: 1.004, green: 1.004, blue: 1.033, yellow: 1.033}}
- {pitch: 1.1, focal: 1.433, side: 35.46, cost: 4.42, stretch: {red: 1.005, green: 1.005, blue: 1.036, yellow: 1.036}}
- {pitch: 1.4, focal: 1.093, side: 36.39, cost: 3.5, stretch: {red: 1.004, green: 1.004, blue: 1.033, yellow: 1.033}}
- {pitch: 1.6, focal: 0.834, side: 37.32, cost: 3.47, stretch: {red: 1.003, green: 1.003, blue: 1.027, yellow: 1.027}}
- {pitch: 1.9, focal: 0.636, side: 38.24, cost: 4.38, stretch: {red: 1.0, green: 1.0, blue: 1.019, yellow: 1.019}}
- {pitch: 2.3, focal: 1.528, side: 36.37, cost: 3.48, stretch: {red: 1.004, green: 1.004, blue: 1.024, yellow: 1.024}}
- {pitch: 2.6, focal: 1.165, side: 36.3, cost: 3.34, stretch: {red: 1.002, green: 1.002, blue: 1.019, yellow: 1.019}}
- {pitch: 2.8, focal: 0.889, side: 34.29, cost: 5.9, stretch: {red: 1.0, green: 1.0, blue: 1.013, yellow: 1.013}}
- {pitch: 3.0, focal: 1.378, side: 37.29, cost: 3.21, stretch: {red: 1.002, green: 1.002, blue: 1.014, yellow: 1.014}}
- {pitch: 3.3, focal: 1.051, side: 37.2, cost: 3.11, stretch: {red: 1.0, green: 1.0, blue: 1.008, yellow: 1.008}}
- {pitch: 3.6, focal: 0.802, side: 36.08, cost: 3.5, stretch: {red: 0.997, green: 0.997, blue: 1.0, yellow: 1.0}}
- {pitch: 3.8, focal: 1.242, side: 37.21, cost: 3.07, stretch: {red: 1.0, green: 1.0, blue: 1.004, yellow: 1.004}}
- {pitch: 4.0, focal: 0.948, side: 36.1, cost: 3.32, stretch: {red: 0.998, green: 0.998, blue: 0.996, yellow: 0.996}}
- {pitch: 4.2, focal: 1.469, side: 38.25, cost: 3.95, stretch: {red: 1.001, green: 1.001, blue: 1.0, yellow: 1.0}}
- {pitch: 4.5, focal: 1.12, side: 37.11, cost: 2.99, stretch: {red: 0.998, green: 0.998, blue: 0.993, yellow: 0.993}}
- {pitch: 4.8, focal: 0.854, side: 34.07, cost: 6.14, stretch: {red: 0.995, green: 0.995, blue: 0.984, yellow: 0.984}}
- {pitch: 5.0, focal: 1.324, side: 37.14, cost: 3.02, stretch: {red: 0.999, green: 0.999, blue: 0.99, yellow: 0.99}}
- {pitch: 5.2, focal: 1.01, side: 35.05, cost: 4.4, stretch: {red: 0.996, green: 0.996, blue: 0.982, yellow: 0.982}}
- {pitch: 5.4, focal: 1.566, side: 37.17, cost: 3.13, stretch: {red: 0.999, green: 0.999, blue: 0.988, yellow: 0.988}}
- {pitch: 5.7, focal: 1.194, side: 36.05, cost: 3.27, stretch: {red: 0.997, green: 0.997, blue: 0.979, yellow: 0.979}}
- {pitch: 5.9, focal: 1.851, side: 38.22, cost: 4.14, stretch: {red: 1.0, green: 1.0, blue: 0.985, yellow: 0.985}}
- {pitch: 6.2, focal: 1.412, side: 37.08, cost: 3.06, stretch: {red: 0.998, green: 0.998, blue: 0.977, yellow: 0.977}}
- {pitch: 6.4, focal: 1.077, side: 35.93, cost: 3.39, stretch: {red: 0.994, green: 0.994, blue: 0.967, yellow: 0.967}}
- {pitch: 6.6, focal: 1.669, side: 38.14, cost: 3.96, stretch: {red: 0.998, green: 0.998, blue: 0.975, yellow: 0.975}}
- {pitch: 6.9, focal: 1.273, side: 36.97, cost: 3.08, stretch: {red: 0.995, green: 0.995, blue: 0.965, yellow: 0.965}}
- {pitch: 7.2, focal: 0.971, side: 36.77, cost: 3.23, stretch: {red: 0.991, green: 0.991, blue: 0.952, yellow: 0.952}}
- {pitch: 7.5, focal: 0.741, side: 37.5, cost: 4.14, stretch: {red: 0.985, green: 0.985, blue: 0.934, yellow: 0.934}}
- {pitch: 7.8, focal: 1.779, side: 36.08, cost: 3.66, stretch: {red: 0.997, green: 0.997, blue: 0.966, yellow: 0.966}}
- {pitch: 8.2, focal: 0.668, side: 37.27, cost: 4.6, stretch: {red: 0.98, green: 0.98, blue: 0.915, yellow: 0.915}}
- {pitch: 8.8, focal: 2.487, side: 38.18, cost: 5.37, stretch: {red: 0.999, green: 0.999, blue: 0.961, yellow: 0.961}}
- {pitch: 9.5, focal: 2.242, side: 37.09, cost: 4.58, stretch: {red: 0.998, green: 0.998, blue: 0.953, yellow: 0.953}}
- {pitch: 10.4, focal: 3.134, side: 39.25, cost: 7.62, stretch: {red: 1.0, green: 1.0, blue: 0.949, yellow: 0.949}}
- {pitch: 11.7, focal: 1.644, side: 37.8, cost: 5.19, stretch: {red: 0.992, green: 0.992, blue: 0.918, yellow: 0.918}}
- {pitch: 14.3, focal: 2.896, side: 38.03, cost: 6.58, stretch: {red: 0.996, green: 0.996, blue: 0.914, yellow: 0.914}}
- {pitch: 23.4, focal: 1.297, side: 37.56, cost: 7.77, stretch: {red: 0.965, green: 0.965, blue: 0.768, yellow: 0.768}}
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
  8eFH2K6/55f+PCs/a0/5l95fs59mQUVY+w3XaL/x4Vna1qmmeHIFudc1C2so3O1DNKqlz6KM5PXt
  SdelFXcl96Lp4etWmqdODcnskm39xZo+leTn9ofw+br7OmiXe3zo4mdpoxsDuFVmGeB3/Ct7XPi5
  oGjXbWyRNdxrgefHKgRiRnAJPP8A9asIZhhqnwTvrbrv6GmeYOvw24LNY+zc9r2bfTZXO6or558Z
  /HbWNWFvF4dWTRoNygu0oMsrtgbThSFAOeh56n0Hpn7Pepa/4y8M3Wqa5eSXQW+2q87EfJ5MZ2Ky
  rzhi1e1xDgZcL5M86zKShBW937Wuyt3fa9+9tbebl+JjmeLWEwybb69P8zu6ktsfaYf99f506+kS
  bWW0y0t4l+z26ysY5CQSzsuDuA6bP1qtqkN9a6Zd3UIKSQwSSIwIyrBSQfzr5LJc5o8TYD29BcnP
  eKUrX7dG9NT1sXhJ4CtyT1troelVwutH/ia3OP8AnpXzF/wuj4o5/wCR0v8A/wAc/wDia968D3Gr
  674T0vV9Sle5ubqASSTORlzk8mvM4e8H848Nq8swzWvSnCouRKDm3e6lrzQirWXc1xnFWE4hiqGG
  hJOOuqXp0b7mrmj8Kn+w3X/PL/x4f40v2G5/55f+PCvrvbU/5l955/s59ivRVj7Ddf8APL/x4Un2
  G6/55f8Ajwo9rT/mX3h7OfZkHtRVj7Ddf88v/HhR9huv+eX/AI8KPa0/5l94ezn2ZXFGKn+w3X/P
  L/x4UfYbr/nl/wCPD/Gj2tP+ZfeHs59mQUY/zmp/sN1/zy/8eFH2K7/55/8Ajwo9tT/mX3h7OfZm
  tRQaK8M9MyPF9/faV4W1bU9NKi6tLOWeMsAQpVSc4PBxgn8K+PvHXi3xNrNl9v1bW7i7mtyBGZAv
  yhmG4AADGa+07u1t761msruJZYLiNopUbo6MMEH6g1z9v8NfAVtcRXUPhTT/ADIXEkZaLcFYHIbB
  yMggEHsQDXBi8LUxE48srRW6Pt+FuJcDkGGrKtRcqsvhkrXWlrXeqV+x82v8PNQ8MajcDxJYNbXt
  y0U6J5ySDYoARvlJAO5W754qP/hGPEfiPTtX1GzVJLLRLrzJpZJFXy0WAsQAOSTnAwOp5xzX1Pqf
  hjQNZuFutU0qG5mVBGHcchQSQPzJ/OnW/hvQrXS59Ft9Kto7G63+dCqYWTcMMW9SRxn2HoK6MtoR
  wWMp15axhKL89Gn+h+UZ5l2O4kzitmeY1bqTbjFN2jfWyTvaN73SZ8UXFhd6pc6dptjD5txc6hbQ
  xJuA3O0iqoyeBkkDJ4r7Y+CHhCbwP8O9O8P3TMbqMeZcgsGCTMAXUEAZAPHfp1rNsPh34I0u8i1C
  w8M2UNxA2+KQJko3qM966iK6uIF2RSsoJzgetez4uZlPxCy6OXYBezipKXv91ddL6Wf3no8LYJZF
  Wdeu+ZtNadn62KckQfXL+5IX5H8kevGWOf8AvoY/GoNd/wCQJqP/AF6zf+gGrzEs7O33mOWOOpqp
  qwB0q9BGQbeT/wBBNfMcO5bHIcDRwy1cLNvu938u3lY9TMMR9ZnOr6/cfFNfW/ws/wCSe6F/16j+
  Zr56/szTe2n23/fpf8K+jvh+iR+C9ISNFVVtwAoGAOTX6NxHx7DizDww0aDp8r5r83NfRq3wrufm
  vB2KVfF1IpW939UdDRSUtfHH6KFFFFABRRRQAcUEiiigAooooEFFFFAwoo+lFAgooooGFFFFAgql
  rTFNGv3U8rbSkf8AfBq7UVzAt1bS20n3ZkZD9CMGk1dWLpuKmnNXV9T4x+2XvX7ZP/32a+rPhk7y
  eAdDeRizG1XJPU8muD/4Zw03/oabn/wGX/4qvUvD2jReHtDstEhlMqWUKxByuC2O+PevLwGGr0Jt
  1drdz7rizE8K1sNCOQYenTqc3vOFKNNuNno2oq6vbQ0aKKK9U+DCiiigAooooAKKKKACkxS0c0AF
  FHtRQAlLRRQIO9FFFABQaKKACiiigYUUfWigQUCiigYdKKKKBBRRR2oGFFFFABR+FFFAH//Z
