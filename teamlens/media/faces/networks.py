"""The three networks: where faces are, how each is held, and its expression. None of them tells who someone is."""

import hashlib
import threading
from dataclasses import dataclass

import cv2
import numpy as np
import onnxruntime

from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.media.models import loading, model_file

DETECTOR, MESH, EXPRESSION = "yunet_n_640_640.onnx", "face_landmark.tflite", "facial_expression_model_weights.onnx"
MAX_FACES = 16
_DETECTOR_SIDE, _MESH_SIDE, _EXPRESSION_SIDE = 640, 192, 48
_LIKELY, _CERTAIN = 0.6, 0.85
_MESH_OUTPUTS = ["conv2d_21", "conv2d_31"]
"""The 468 points, and the log odds that the crop shows a face."""
# The chin would move with speech.
_FOREHEAD, _UNDER_NOSE, _CHEEKS = 10, 2, (234, 454)
_FACING = 9.0
"""Degrees by which the line from forehead to nose slopes in a head that faces the camera."""


@dataclass(frozen=True)
class Face:
    """In pixels and degrees. The mesh reads about half of the true pitch; negative is lowered."""

    x: float
    y: float
    size: float
    roll: float
    pitch: float
    yaw: float


class Networks(threading.local):
    """Find faces and read them. OpenCV's networks keep state, so each thread that uses this loads its own."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self.files = {name: model_file(name, settings, progress) for name in (DETECTOR, MESH, EXPRESSION)}
        with loading(self.files[DETECTOR]) as path:
            self._detector = _detector(path)
        with loading(self.files[MESH]) as path:
            self._mesh = cv2.dnn.readNetFromTFLite(path)
        with loading(self.files[EXPRESSION]) as path:
            self._emotion = _session(path)

    def fingerprint(self) -> str:
        """Hash the three models, so that a checkpoint of other ones is not used."""
        return hashlib.sha256(b"".join(path.read_bytes() for path in self.files.values())).hexdigest()

    def faces(self, image: np.ndarray) -> list[Face]:
        """Find the largest faces in a BGR image."""
        scale = _DETECTOR_SIDE / max(image.shape[:2])
        size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
        self._detector.setInputSize(size)
        _, found = self._detector.detect(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        # A row holds the box, five landmarks and the confidence.
        rows = [] if found is None else [np.append(row[:-1] / scale, row[-1]) for row in found]
        rows = sorted(rows, key=lambda row: -row[3])[:MAX_FACES]
        return [face for row in rows if (face := self._pose(image, row))]

    def expressions(self, image: np.ndarray, faces: list[Face]) -> np.ndarray:
        """Give each face's dominant expression, as an index into deepface's seven labels."""
        if not faces:
            return np.zeros(0, int)
        crops = [_crop(image, face.x, face.y, face.size, face.roll, _EXPRESSION_SIDE) for face in faces]
        grey = np.array([cv2.cvtColor(crop.astype(np.float32) / 255, cv2.COLOR_BGR2GRAY) for crop in crops])
        return self._emotion.run(None, {self._emotion.get_inputs()[0].name: grey[..., None]})[0].argmax(axis=1)

    def _pose(self, image: np.ndarray, row: np.ndarray) -> Face | None:
        (x, y), size, eyes = row[:2] + row[2:4] / 2, row[2:4].max(), row[6:8] - row[4:6]
        roll = np.degrees(np.arctan2(eyes[1], eyes[0]))
        crop = _crop(image, x, y, 1.5 * size, roll, _MESH_SIDE)
        self._mesh.setInput(cv2.dnn.blobFromImage(crop, 1 / 255, swapRB=True))
        points, presence = self._mesh.forward(_MESH_OUTPUTS)
        # The mesh doubts a head that is bent right over, and the detector alone takes some patterns for faces.
        if presence.item() < 0 and row[-1] < _CERTAIN:
            return None
        points = points.reshape(-1, 3)
        down, across = points[_UNDER_NOSE] - points[_FOREHEAD], points[_CHEEKS[1]] - points[_CHEEKS[0]]
        yaw = np.arctan2(across[2], across[0])
        # Depth as it would be if the head were not turned aside.
        depth = down[2] * np.cos(yaw) - down[0] * np.sin(yaw)
        pitch = np.degrees(np.arctan2(-depth, down[1])) - _FACING
        return Face(*map(float, (x, y, size, roll, pitch, np.degrees(yaw))))


def _detector(path: str) -> cv2.FaceDetectorYN:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # OpenCV 5 warns of its own default target.
    return cv2.FaceDetectorYN.create(path, "", (_DETECTOR_SIDE, _DETECTOR_SIDE), _LIKELY)


def _session(path: str) -> onnxruntime.InferenceSession:
    """Load deepface's expression weights. Its own client would download them unchecked to the home folder."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Looks run side by side, which is quicker than sharing out each small network.
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _crop(image: np.ndarray, x: float, y: float, size: float, roll: float, side: int) -> np.ndarray:
    """Cut out a square around a point, turned so that the eyes are level."""
    # A warp does not average, so a large face is cut out larger and then shrunk.
    cut = side * max(1, round(size / side))
    move = cv2.getRotationMatrix2D((x, y), roll, cut / size)
    move[:, 2] += cut / 2 - np.array([x, y])
    square = cv2.warpAffine(image, move, (cut, cut), borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
